func.func @gelu_tanh(%arg0: !torch.vtensor<[33,257],f16>) -> !torch.vtensor<[33,257],f16> {
  %float7.978850e-01 = torch.constant.float 0.79788455999999996
  %int1 = torch.constant.int 1
  %float4.471500e-02 = torch.constant.float 4.471500e-02
  %float5.000000e-01 = torch.constant.float 5.000000e-01
  %0 = torch.aten.mul.Scalar %arg0, %float5.000000e-01 : !torch.vtensor<[33,257],f16>, !torch.float -> !torch.vtensor<[33,257],f16>
  %1 = torch.aten.mul.Scalar %arg0, %float4.471500e-02 : !torch.vtensor<[33,257],f16>, !torch.float -> !torch.vtensor<[33,257],f16>
  %2 = torch.aten.mul.Tensor %1, %arg0 : !torch.vtensor<[33,257],f16>, !torch.vtensor<[33,257],f16> -> !torch.vtensor<[33,257],f16>
  %3 = torch.aten.mul.Tensor %2, %arg0 : !torch.vtensor<[33,257],f16>, !torch.vtensor<[33,257],f16> -> !torch.vtensor<[33,257],f16>
  %4 = torch.aten.add.Tensor %arg0, %3, %int1 : !torch.vtensor<[33,257],f16>, !torch.vtensor<[33,257],f16>, !torch.int -> !torch.vtensor<[33,257],f16>
  %5 = torch.aten.mul.Scalar %4, %float7.978850e-01 : !torch.vtensor<[33,257],f16>, !torch.float -> !torch.vtensor<[33,257],f16>
  %6 = torch.aten.tanh %5 : !torch.vtensor<[33,257],f16> -> !torch.vtensor<[33,257],f16>
  %7 = torch.aten.add.Scalar %6, %int1, %int1 : !torch.vtensor<[33,257],f16>, !torch.int, !torch.int -> !torch.vtensor<[33,257],f16>
  %8 = torch.aten.mul.Tensor %0, %7 : !torch.vtensor<[33,257],f16>, !torch.vtensor<[33,257],f16> -> !torch.vtensor<[33,257],f16>
  return %8 : !torch.vtensor<[33,257],f16>
}
