func.func @power(%arg0: !torch.vtensor<[15,90],f32>, %arg1: !torch.vtensor<[15,90],f32>) -> !torch.vtensor<[15,90],f32> {
  %int1 = torch.constant.int 1
  %float5.000000e-01 = torch.constant.float 5.000000e-01
  %0 = torch.aten.abs %arg0 : !torch.vtensor<[15,90],f32> -> !torch.vtensor<[15,90],f32>
  %1 = torch.aten.add.Scalar %0, %float5.000000e-01, %int1 : !torch.vtensor<[15,90],f32>, !torch.float, !torch.int -> !torch.vtensor<[15,90],f32>
  %2 = torch.aten.pow.Tensor_Tensor %1, %arg1 : !torch.vtensor<[15,90],f32>, !torch.vtensor<[15,90],f32> -> !torch.vtensor<[15,90],f32>
  return %2 : !torch.vtensor<[15,90],f32>
}
