#shift = affine_map<(d0) -> (d0 + 4)>
func.func @second(%a: index, %b: index) -> index {
  %0 = affine.apply #shift(%a)
  %1 = affine.apply #shift(%a)
  %2 = arith.subi %0, %b : index
  %3 = arith.muli %2, %1 : index
  return %3 : index
}
func.func private @unused(index)
func.func @first(%a: index) -> index {
  %zero = arith.constant 0 : index
  %0 = arith.addi %a, %zero : index
  %1 = affine.apply #shift(%0)
  return %1 : index
}
