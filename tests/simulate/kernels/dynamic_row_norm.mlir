// x / sum(|x|) over the last axis, with a dynamic number of rows
func.func @dynamic_row_norm(%x: !torch.vtensor<[?,200],f32>) -> !torch.vtensor<[?,200],f32> {
  %int1 = torch.constant.int 1
  %true = torch.constant.bool true
  %none = torch.constant.none
  %axes = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int>
  %0 = torch.aten.abs %x : !torch.vtensor<[?,200],f32> -> !torch.vtensor<[?,200],f32>
  %1 = torch.aten.sum.dim_IntList %0, %axes, %true, %none : !torch.vtensor<[?,200],f32>, !torch.list<int>, !torch.bool, !torch.none -> !torch.vtensor<[?,1],f32>
  %2 = torch.aten.div.Tensor %x, %1 : !torch.vtensor<[?,200],f32>, !torch.vtensor<[?,1],f32> -> !torch.vtensor<[?,200],f32>
  return %2 : !torch.vtensor<[?,200],f32>
}
