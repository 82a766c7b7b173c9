func.func @row_max(%arg0: !torch.vtensor<[37,515],f16>) -> !torch.vtensor<[37],f16> {
  %int1 = torch.constant.int 1
  %false = torch.constant.bool false
  %values, %indices = torch.aten.max.dim %arg0, %int1, %false : !torch.vtensor<[37,515],f16>, !torch.int, !torch.bool -> !torch.vtensor<[37],f16>, !torch.vtensor<[37],si64>
  return %values : !torch.vtensor<[37],f16>
}
