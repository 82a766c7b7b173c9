func.func @compare_mask(%arg0: !torch.vtensor<[23,100],f32>, %arg1: !torch.vtensor<[23,100],f32>) -> !torch.vtensor<[23,100],i1> {
  %0 = torch.aten.gt.Tensor %arg0, %arg1 : !torch.vtensor<[23,100],f32>, !torch.vtensor<[23,100],f32> -> !torch.vtensor<[23,100],i1>
  return %0 : !torch.vtensor<[23,100],i1>
}
