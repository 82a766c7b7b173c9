func.func @pad_add(%arg0: !torch.vtensor<[12,64],f32>) -> !torch.vtensor<[15,64],f32> {
  %float0.000000e00 = torch.constant.float 0.000000e+00
  %int0 = torch.constant.int 0
  %int1 = torch.constant.int 1
  %int2 = torch.constant.int 2
  %0 = torch.prim.ListConstruct %int0, %int0, %int1, %int2 : (!torch.int, !torch.int, !torch.int, !torch.int) -> !torch.list<int>
  %1 = torch.aten.constant_pad_nd %arg0, %0, %float0.000000e00 : !torch.vtensor<[12,64],f32>, !torch.list<int>, !torch.float -> !torch.vtensor<[15,64],f32>
  %2 = torch.aten.add.Scalar %1, %int1, %int1 : !torch.vtensor<[15,64],f32>, !torch.int, !torch.int -> !torch.vtensor<[15,64],f32>
  return %2 : !torch.vtensor<[15,64],f32>
}
