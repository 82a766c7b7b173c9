!t = !torch.vtensor<[2],si32>
!any = !torch.vtensor<[?],si32>
!mutable = !torch.tensor<[2],si32>
!pair = !torch.tuple<vtensor<[2],si32>, vtensor<[2],si32>>

func.func private @bits(%a: !t, %b: !t) -> (!t, !t) {
  %and = torch.operator "torch.aten.bitwise_and"(%a, %b) : (!t, !t) -> !t
  %or = torch.operator "torch.aten.bitwise_or"(%a, %b) : (!t, !t) -> !t
  %pair = torch.prim.TupleConstruct %and, %or : !t, !t -> !pair
  %first, %second = torch.prim.TupleUnpack %pair : !pair -> !t, !t
  %one = torch.constant.int 1
  %last = torch.prim.TupleIndex %pair, %one : !pair, !torch.int -> !t
  return %first, %last : !t, !t
}

func.func @main(%x: !t, %n: !torch.int) -> (!t, !t, !t, !any) {
  %alpha = "torch.constant.number"() {value = 1 : i64} : () -> !torch.number
  %maybe = torch.derefine %n : !torch.int to !torch.optional<int>
  %surely = torch.prim.unchecked_cast %maybe : !torch.optional<int> -> !torch.int
  %sum = torch.aten.add.Scalar %x, %surely, %alpha : !t, !torch.int, !torch.number -> !t
  %literal = torch.vtensor.literal(dense<[18, 28]> : tensor<2xsi32>) : !t
  %and, %or = call @bits(%x, %literal) : (!t, !t) -> (!t, !t)
  %buffer = torch.copy.to_tensor %x : !mutable
  %before = torch.copy.to_vtensor %buffer : !t
  torch.overwrite.tensor.contents %sum overwrites %buffer : !t, !mutable
  %after = torch.copy.to_vtensor %buffer : !t
  %device = torch.prim.device %x : !t -> !torch.Device
  %five = torch.constant.int 5
  %list = torch.prim.ListConstruct %five, %n : (!torch.int, !torch.int) -> !torch.list<int>
  %twice = torch.aten.add.t %list, %list : !torch.list<int>, !torch.list<int> -> !torch.list<int>
  %four = torch.aten.len.t %twice : !torch.list<int> -> !torch.int
  %three = torch.constant.int 3
  %six = torch.aten.__getitem__.t %twice, %three : !torch.list<int>, !torch.int -> !torch.int
  %many = torch.aten.gt.int %six, %four : !torch.int, !torch.int -> !torch.bool
  %picked = torch.prim.If %many -> (!t) {
    torch.prim.If.yield %before : !t
  } else {
    torch.prim.If.yield %sum : !t
  }
  %long = torch.operator "torch.npu.npu_dtype_cast"(%after, %four) : (!t, !torch.int) -> !torch.vtensor<[2],si64>
  %short = torch.operator "torch.npu._npu_dtype_cast"(%long, %three) : (!torch.vtensor<[2],si64>, !torch.int) -> !t
  %loose = torch.tensor_static_info_cast %short : !t to !any
  return %and, %or, %picked, %loose : !t, !t, !t, !any
}
