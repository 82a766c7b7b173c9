func.func @argmax_col(%arg0: !torch.vtensor<[300,40],f32>) -> (!torch.vtensor<[40],f32>, !torch.vtensor<[40],si64>) {
  %false = torch.constant.bool false
  %int0 = torch.constant.int 0
  %0 = torch.aten.floor %arg0 : !torch.vtensor<[300,40],f32> -> !torch.vtensor<[300,40],f32>
  %values, %indices = torch.aten.max.dim %0, %int0, %false : !torch.vtensor<[300,40],f32>, !torch.int, !torch.bool -> !torch.vtensor<[40],f32>, !torch.vtensor<[40],si64>
  return %values, %indices : !torch.vtensor<[40],f32>, !torch.vtensor<[40],si64>
}
