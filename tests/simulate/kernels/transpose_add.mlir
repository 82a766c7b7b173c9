func.func @transpose_add(%arg0: !torch.vtensor<[48,70],f32>, %arg1: !torch.vtensor<[70,48],f32>) -> !torch.vtensor<[70,48],f32> {
  %int1 = torch.constant.int 1
  %int0 = torch.constant.int 0
  %0 = torch.aten.transpose.int %arg0, %int0, %int1 : !torch.vtensor<[48,70],f32>, !torch.int, !torch.int -> !torch.vtensor<[70,48],f32>
  %1 = torch.aten.add.Tensor %0, %arg1, %int1 : !torch.vtensor<[70,48],f32>, !torch.vtensor<[70,48],f32>, !torch.int -> !torch.vtensor<[70,48],f32>
  return %1 : !torch.vtensor<[70,48],f32>
}
