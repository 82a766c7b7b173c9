// x * scale + shift; planted.log is its compile, with a fault planted in one pass
func.func @scale_shift(%x: !torch.vtensor<[203,1000],f32>, %scale: !torch.vtensor<[1000],f32>, %shift: !torch.vtensor<[1000],f32>) -> !torch.vtensor<[203,1000],f32> {
  %int1 = torch.constant.int 1
  %0 = torch.aten.mul.Tensor %x, %scale : !torch.vtensor<[203,1000],f32>, !torch.vtensor<[1000],f32> -> !torch.vtensor<[203,1000],f32>
  %1 = torch.aten.add.Tensor %0, %shift, %int1 : !torch.vtensor<[203,1000],f32>, !torch.vtensor<[1000],f32>, !torch.int -> !torch.vtensor<[203,1000],f32>
  return %1 : !torch.vtensor<[203,1000],f32>
}
