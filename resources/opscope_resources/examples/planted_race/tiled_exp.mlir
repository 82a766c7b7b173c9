// exp(x) in four tiles, with hand-written flags. A fault is planted: remove the "//"
// from the four lines below and press Check again to mend it. (A kernel with flags of
// its own is compiled with --disable-hivm-auto-inject-sync, and gets no others.)
!tile = memref<256xf32, #hivm.address_space<ub>>
!whole = memref<1024xf32, #hivm.address_space<gm>>
!part = memref<256xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
func.func @tiled_exp(%x: !whole, %y: !whole) attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>} {
  %c0 = arith.constant 0 : index
  %c256 = arith.constant 256 : index
  %c1024 = arith.constant 1024 : index
  %in = memref.alloc() : !tile
  %out = memref.alloc() : !tile
  // hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
  hivm.hir.set_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID0>]
  scf.for %at = %c0 to %c1024 step %c256 {
    %from = memref.subview %x[%at] [256] [1] : !whole to !part
    %to = memref.subview %y[%at] [256] [1] : !whole to !part
    // hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
    hivm.hir.load ins(%from : !part) outs(%in : !tile)
    hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID0>]
    hivm.hir.vexp ins(%in : !tile) outs(%out : !tile)
    // hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
    hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
    hivm.hir.store ins(%out : !tile) outs(%to : !part)
    hivm.hir.set_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID0>]
  }
  // hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID0>]
  return
}
