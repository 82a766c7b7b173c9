func.func @layer_norm(%arg0: !torch.vtensor<[21,200],f32>, %arg1: !torch.vtensor<[200],f32>, %arg2: !torch.vtensor<[200],f32>) -> !torch.vtensor<[21,200],f32> {
  %int200 = torch.constant.int 200
  %float1.000000e-05 = torch.constant.float 1.000000e-05
  %int1 = torch.constant.int 1
  %none = torch.constant.none
  %true = torch.constant.bool true
  %int-1 = torch.constant.int -1
  %0 = torch.prim.ListConstruct %int-1 : (!torch.int) -> !torch.list<int>
  %1 = torch.aten.sum.dim_IntList %arg0, %0, %true, %none : !torch.vtensor<[21,200],f32>, !torch.list<int>, !torch.bool, !torch.none -> !torch.vtensor<[21,1],f32>
  %2 = torch.aten.div.Scalar %1, %int200 : !torch.vtensor<[21,1],f32>, !torch.int -> !torch.vtensor<[21,1],f32>
  %3 = torch.aten.sub.Tensor %arg0, %2, %int1 : !torch.vtensor<[21,200],f32>, !torch.vtensor<[21,1],f32>, !torch.int -> !torch.vtensor<[21,200],f32>
  %4 = torch.aten.mul.Tensor %3, %3 : !torch.vtensor<[21,200],f32>, !torch.vtensor<[21,200],f32> -> !torch.vtensor<[21,200],f32>
  %5 = torch.prim.ListConstruct %int-1 : (!torch.int) -> !torch.list<int>
  %6 = torch.aten.sum.dim_IntList %4, %5, %true, %none : !torch.vtensor<[21,200],f32>, !torch.list<int>, !torch.bool, !torch.none -> !torch.vtensor<[21,1],f32>
  %7 = torch.aten.div.Scalar %6, %int200 : !torch.vtensor<[21,1],f32>, !torch.int -> !torch.vtensor<[21,1],f32>
  %8 = torch.aten.add.Scalar %7, %float1.000000e-05, %int1 : !torch.vtensor<[21,1],f32>, !torch.float, !torch.int -> !torch.vtensor<[21,1],f32>
  %9 = torch.aten.rsqrt %8 : !torch.vtensor<[21,1],f32> -> !torch.vtensor<[21,1],f32>
  %10 = torch.aten.mul.Tensor %3, %9 : !torch.vtensor<[21,200],f32>, !torch.vtensor<[21,1],f32> -> !torch.vtensor<[21,200],f32>
  %11 = torch.aten.mul.Tensor %10, %arg1 : !torch.vtensor<[21,200],f32>, !torch.vtensor<[200],f32> -> !torch.vtensor<[21,200],f32>
  %12 = torch.aten.add.Tensor %11, %arg2, %int1 : !torch.vtensor<[21,200],f32>, !torch.vtensor<[200],f32>, !torch.int -> !torch.vtensor<[21,200],f32>
  return %12 : !torch.vtensor<[21,200],f32>
}
