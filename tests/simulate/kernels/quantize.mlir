func.func @quantize(%arg0: !torch.vtensor<[31,96],f32>) -> !torch.vtensor<[31,96],si8> {
  %false = torch.constant.bool false
  %int1 = torch.constant.int 1
  %none = torch.constant.none
  %int127 = torch.constant.int 127
  %int-128 = torch.constant.int -128
  %int40 = torch.constant.int 40
  %0 = torch.aten.mul.Scalar %arg0, %int40 : !torch.vtensor<[31,96],f32>, !torch.int -> !torch.vtensor<[31,96],f32>
  %1 = torch.aten.clamp %0, %int-128, %int127 : !torch.vtensor<[31,96],f32>, !torch.int, !torch.int -> !torch.vtensor<[31,96],f32>
  %2 = torch.aten.to.dtype %1, %int1, %false, %false, %none : !torch.vtensor<[31,96],f32>, !torch.int, !torch.bool, !torch.bool, !torch.none -> !torch.vtensor<[31,96],si8>
  return %2 : !torch.vtensor<[31,96],si8>
}
