func.func @h_div_scalar(%arg0: !torch.vtensor<[31,96],f16>) -> !torch.vtensor<[31,96],f16> {
  %int1 = torch.constant.int 1
  %float3.333000e-01 = torch.constant.float 3.333000e-01
  %int3 = torch.constant.int 3
  %0 = torch.aten.div.Scalar %arg0, %int3 : !torch.vtensor<[31,96],f16>, !torch.int -> !torch.vtensor<[31,96],f16>
  %1 = torch.aten.mul.Scalar %arg0, %float3.333000e-01 : !torch.vtensor<[31,96],f16>, !torch.float -> !torch.vtensor<[31,96],f16>
  %2 = torch.aten.sub.Tensor %0, %1, %int1 : !torch.vtensor<[31,96],f16>, !torch.vtensor<[31,96],f16>, !torch.int -> !torch.vtensor<[31,96],f16>
  return %2 : !torch.vtensor<[31,96],f16>
}
