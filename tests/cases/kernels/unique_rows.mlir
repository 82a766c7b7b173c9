// |x| without repeated rows; no pass converts or decomposes unique_consecutive
func.func @unique_rows(%x: !torch.vtensor<[70,900],f32>) -> !torch.vtensor<[?,900],f32> {
  %0 = torch.aten.abs %x : !torch.vtensor<[70,900],f32> -> !torch.vtensor<[70,900],f32>
  %int0 = torch.constant.int 0
  // with the inverse and the counts
  %true = torch.constant.bool true
  %rows, %inverse, %counts = torch.aten.unique_consecutive %0, %true, %true, %int0 : !torch.vtensor<[70,900],f32>, !torch.bool, !torch.bool, !torch.int -> !torch.vtensor<[?,900],f32>, !torch.vtensor<[70],si64>, !torch.vtensor<[?],si64>
  return %rows : !torch.vtensor<[?,900],f32>
}
