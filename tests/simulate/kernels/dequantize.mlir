func.func @dequantize(%arg0: !torch.vtensor<[31,96],si8>, %arg1: !torch.vtensor<[31,1],f16>) -> !torch.vtensor<[31,96],f16> {
  %false = torch.constant.bool false
  %int5 = torch.constant.int 5
  %none = torch.constant.none
  %0 = torch.aten.to.dtype %arg0, %int5, %false, %false, %none : !torch.vtensor<[31,96],si8>, !torch.int, !torch.bool, !torch.bool, !torch.none -> !torch.vtensor<[31,96],f16>
  %1 = torch.aten.mul.Tensor %0, %arg1 : !torch.vtensor<[31,96],f16>, !torch.vtensor<[31,1],f16> -> !torch.vtensor<[31,96],f16>
  return %1 : !torch.vtensor<[31,96],f16>
}
