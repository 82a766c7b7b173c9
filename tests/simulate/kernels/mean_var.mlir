func.func @mean_var(%arg0: !torch.vtensor<[40,150],f32>) -> (!torch.vtensor<[40],f32>, !torch.vtensor<[40],f32>) {
  %int150 = torch.constant.int 150
  %none = torch.constant.none
  %false = torch.constant.bool false
  %int1 = torch.constant.int 1
  %0 = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int>
  %1 = torch.aten.sum.dim_IntList %arg0, %0, %false, %none : !torch.vtensor<[40,150],f32>, !torch.list<int>, !torch.bool, !torch.none -> !torch.vtensor<[40],f32>
  %2 = torch.aten.div.Scalar %1, %int150 : !torch.vtensor<[40],f32>, !torch.int -> !torch.vtensor<[40],f32>
  %3 = torch.aten.mul.Tensor %arg0, %arg0 : !torch.vtensor<[40,150],f32>, !torch.vtensor<[40,150],f32> -> !torch.vtensor<[40,150],f32>
  %4 = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int>
  %5 = torch.aten.sum.dim_IntList %3, %4, %false, %none : !torch.vtensor<[40,150],f32>, !torch.list<int>, !torch.bool, !torch.none -> !torch.vtensor<[40],f32>
  %6 = torch.aten.div.Scalar %5, %int150 : !torch.vtensor<[40],f32>, !torch.int -> !torch.vtensor<[40],f32>
  return %2, %6 : !torch.vtensor<[40],f32>, !torch.vtensor<[40],f32>
}
