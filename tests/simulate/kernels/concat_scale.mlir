func.func @concat_scale(%arg0: !torch.vtensor<[20,48],f32>, %arg1: !torch.vtensor<[20,17],f32>) -> !torch.vtensor<[20,65],f32> {
  %int1 = torch.constant.int 1
  %int2 = torch.constant.int 2
  %0 = torch.aten.mul.Scalar %arg0, %int2 : !torch.vtensor<[20,48],f32>, !torch.int -> !torch.vtensor<[20,48],f32>
  %1 = torch.aten.add.Scalar %arg1, %int1, %int1 : !torch.vtensor<[20,17],f32>, !torch.int, !torch.int -> !torch.vtensor<[20,17],f32>
  %2 = torch.prim.ListConstruct %0, %1 : (!torch.vtensor<[20,48],f32>, !torch.vtensor<[20,17],f32>) -> !torch.list<vtensor>
  %3 = torch.aten.cat %2, %int1 : !torch.list<vtensor>, !torch.int -> !torch.vtensor<[20,65],f32>
  return %3 : !torch.vtensor<[20,65],f32>
}
