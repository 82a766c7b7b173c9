func.func @i64_cmp(%arg0: !torch.vtensor<[31,96],si64>, %arg1: !torch.vtensor<[31,96],si64>) -> !torch.vtensor<[31,96],i1> {
  %0 = torch.aten.eq.Tensor %arg0, %arg1 : !torch.vtensor<[31,96],si64>, !torch.vtensor<[31,96],si64> -> !torch.vtensor<[31,96],i1>
  return %0 : !torch.vtensor<[31,96],i1>
}
