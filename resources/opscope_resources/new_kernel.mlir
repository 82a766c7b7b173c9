func.func @kernel(%x: !torch.vtensor<[64,256],f32>) -> !torch.vtensor<[64,256],f32> {
  %0 = torch.aten.tanh %x : !torch.vtensor<[64,256],f32> -> !torch.vtensor<[64,256],f32>
  return %0 : !torch.vtensor<[64,256],f32>
}
