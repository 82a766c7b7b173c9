func.func @outer_product(%arg0: !torch.vtensor<[61,1],f32>, %arg1: !torch.vtensor<[1,95],f32>) -> !torch.vtensor<[61,95],f32> {
  %int1 = torch.constant.int 1
  %0 = torch.aten.mul.Tensor %arg0, %arg1 : !torch.vtensor<[61,1],f32>, !torch.vtensor<[1,95],f32> -> !torch.vtensor<[61,95],f32>
  %1 = torch.aten.add.Scalar %0, %int1, %int1 : !torch.vtensor<[61,95],f32>, !torch.int, !torch.int -> !torch.vtensor<[61,95],f32>
  return %1 : !torch.vtensor<[61,95],f32>
}
