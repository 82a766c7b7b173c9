func.func @bf16_residual(%arg0: !torch.vtensor<[17,129],bf16>, %arg1: !torch.vtensor<[17,129],bf16>, %arg2: !torch.vtensor<[129],bf16>) -> !torch.vtensor<[17,129],bf16> {
  %int1 = torch.constant.int 1
  %0 = torch.aten.add.Tensor %arg0, %arg1, %int1 : !torch.vtensor<[17,129],bf16>, !torch.vtensor<[17,129],bf16>, !torch.int -> !torch.vtensor<[17,129],bf16>
  %1 = torch.aten.mul.Tensor %0, %arg2 : !torch.vtensor<[17,129],bf16>, !torch.vtensor<[129],bf16> -> !torch.vtensor<[17,129],bf16>
  %2 = torch.aten.sub.Tensor %1, %arg0, %int1 : !torch.vtensor<[17,129],bf16>, !torch.vtensor<[17,129],bf16>, !torch.int -> !torch.vtensor<[17,129],bf16>
  return %2 : !torch.vtensor<[17,129],bf16>
}
