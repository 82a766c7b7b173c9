func.func @stable_softmax(%arg0: !torch.vtensor<[3,11,130],f32>) -> !torch.vtensor<[3,11,130],f32> {
  %none = torch.constant.none
  %int1 = torch.constant.int 1
  %true = torch.constant.bool true
  %int-1 = torch.constant.int -1
  %int2 = torch.constant.int 2
  %values, %indices = torch.aten.max.dim %arg0, %int2, %true : !torch.vtensor<[3,11,130],f32>, !torch.int, !torch.bool -> !torch.vtensor<[3,11,1],f32>, !torch.vtensor<[3,11,1],si64>
  %0 = torch.aten.sub.Tensor %arg0, %values, %int1 : !torch.vtensor<[3,11,130],f32>, !torch.vtensor<[3,11,1],f32>, !torch.int -> !torch.vtensor<[3,11,130],f32>
  %1 = torch.aten.exp %0 : !torch.vtensor<[3,11,130],f32> -> !torch.vtensor<[3,11,130],f32>
  %2 = torch.prim.ListConstruct %int-1 : (!torch.int) -> !torch.list<int>
  %3 = torch.aten.sum.dim_IntList %1, %2, %true, %none : !torch.vtensor<[3,11,130],f32>, !torch.list<int>, !torch.bool, !torch.none -> !torch.vtensor<[3,11,1],f32>
  %4 = torch.aten.div.Tensor %1, %3 : !torch.vtensor<[3,11,130],f32>, !torch.vtensor<[3,11,1],f32> -> !torch.vtensor<[3,11,130],f32>
  return %4 : !torch.vtensor<[3,11,130],f32>
}
