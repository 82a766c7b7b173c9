func.func @arg_max(%arg0: !torch.vtensor<[33,120],f32>) -> (!torch.vtensor<[33],f32>, !torch.vtensor<[33],si64>) {
  %int1 = torch.constant.int 1
  %false = torch.constant.bool false
  %values, %indices = torch.aten.max.dim %arg0, %int1, %false : !torch.vtensor<[33,120],f32>, !torch.int, !torch.bool -> !torch.vtensor<[33],f32>, !torch.vtensor<[33],si64>
  return %values, %indices : !torch.vtensor<[33],f32>, !torch.vtensor<[33],si64>
}
