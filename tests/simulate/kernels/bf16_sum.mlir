func.func @bf16_sum(%arg0: !torch.vtensor<[300,201],bf16>) -> !torch.vtensor<[201],bf16> {
  %none = torch.constant.none
  %false = torch.constant.bool false
  %int0 = torch.constant.int 0
  %0 = torch.prim.ListConstruct %int0 : (!torch.int) -> !torch.list<int>
  %1 = torch.aten.sum.dim_IntList %arg0, %0, %false, %none : !torch.vtensor<[300,201],bf16>, !torch.list<int>, !torch.bool, !torch.none -> !torch.vtensor<[201],bf16>
  return %1 : !torch.vtensor<[201],bf16>
}
