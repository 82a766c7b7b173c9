func.func @strided_slice(%arg0: !torch.vtensor<[25,80],f32>) -> !torch.vtensor<[25,40],f32> {
  %int1 = torch.constant.int 1
  %int0 = torch.constant.int 0
  %int9223372036854775807 = torch.constant.int 9223372036854775807
  %int2 = torch.constant.int 2
  %0 = torch.aten.slice.Tensor %arg0, %int1, %int0, %int9223372036854775807, %int2 : !torch.vtensor<[25,80],f32>, !torch.int, !torch.int, !torch.int, !torch.int -> !torch.vtensor<[25,40],f32>
  %1 = torch.aten.slice.Tensor %arg0, %int1, %int1, %int9223372036854775807, %int2 : !torch.vtensor<[25,80],f32>, !torch.int, !torch.int, !torch.int, !torch.int -> !torch.vtensor<[25,40],f32>
  %2 = torch.aten.add.Tensor %0, %1, %int1 : !torch.vtensor<[25,40],f32>, !torch.vtensor<[25,40],f32>, !torch.int -> !torch.vtensor<[25,40],f32>
  return %2 : !torch.vtensor<[25,40],f32>
}
