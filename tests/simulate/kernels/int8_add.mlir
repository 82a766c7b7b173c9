func.func @int8_add(%arg0: !torch.vtensor<[29,65],si8>, %arg1: !torch.vtensor<[29,65],si8>) -> !torch.vtensor<[29,65],si8> {
  %int1 = torch.constant.int 1
  %0 = torch.aten.mul.Tensor %arg0, %arg1 : !torch.vtensor<[29,65],si8>, !torch.vtensor<[29,65],si8> -> !torch.vtensor<[29,65],si8>
  %1 = torch.aten.add.Tensor %0, %arg0, %int1 : !torch.vtensor<[29,65],si8>, !torch.vtensor<[29,65],si8>, !torch.int -> !torch.vtensor<[29,65],si8>
  return %1 : !torch.vtensor<[29,65],si8>
}
