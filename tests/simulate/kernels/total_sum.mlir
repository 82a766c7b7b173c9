func.func @total_sum(%arg0: !torch.vtensor<[70,333],f32>) -> !torch.vtensor<[],f32> {
  %none = torch.constant.none
  %0 = torch.aten.mul.Tensor %arg0, %arg0 : !torch.vtensor<[70,333],f32>, !torch.vtensor<[70,333],f32> -> !torch.vtensor<[70,333],f32>
  %1 = torch.aten.sum %0, %none : !torch.vtensor<[70,333],f32>, !torch.none -> !torch.vtensor<[],f32>
  return %1 : !torch.vtensor<[],f32>
}
