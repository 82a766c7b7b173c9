func.func @sin_cos(%arg0: !torch.vtensor<[15,90],f32>, %arg1: !torch.vtensor<[15,90],f32>) -> !torch.vtensor<[15,90],f32> {
  %int1 = torch.constant.int 1
  %0 = torch.aten.sin %arg0 : !torch.vtensor<[15,90],f32> -> !torch.vtensor<[15,90],f32>
  %1 = torch.aten.mul.Tensor %0, %arg1 : !torch.vtensor<[15,90],f32>, !torch.vtensor<[15,90],f32> -> !torch.vtensor<[15,90],f32>
  %2 = torch.aten.cos %arg0 : !torch.vtensor<[15,90],f32> -> !torch.vtensor<[15,90],f32>
  %3 = torch.aten.add.Tensor %1, %2, %int1 : !torch.vtensor<[15,90],f32>, !torch.vtensor<[15,90],f32>, !torch.int -> !torch.vtensor<[15,90],f32>
  return %3 : !torch.vtensor<[15,90],f32>
}
