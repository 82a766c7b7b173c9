func.func @log_sum_exp(%arg0: !torch.vtensor<[45,123],f32>) -> !torch.vtensor<[45],f32> {
  %none = torch.constant.none
  %false = torch.constant.bool false
  %int-1 = torch.constant.int -1
  %0 = torch.aten.exp %arg0 : !torch.vtensor<[45,123],f32> -> !torch.vtensor<[45,123],f32>
  %1 = torch.prim.ListConstruct %int-1 : (!torch.int) -> !torch.list<int>
  %2 = torch.aten.sum.dim_IntList %0, %1, %false, %none : !torch.vtensor<[45,123],f32>, !torch.list<int>, !torch.bool, !torch.none -> !torch.vtensor<[45],f32>
  %3 = torch.aten.log %2 : !torch.vtensor<[45],f32> -> !torch.vtensor<[45],f32>
  return %3 : !torch.vtensor<[45],f32>
}
