func.func @rope(%arg0: !torch.vtensor<[4,10,64],f16>, %arg1: !torch.vtensor<[10,64],f16>, %arg2: !torch.vtensor<[10,64],f16>) -> !torch.vtensor<[4,10,64],f16> {
  %int-1 = torch.constant.int -1
  %int0 = torch.constant.int 0
  %int1 = torch.constant.int 1
  %int9223372036854775807 = torch.constant.int 9223372036854775807
  %int32 = torch.constant.int 32
  %int2 = torch.constant.int 2
  %0 = torch.aten.mul.Tensor %arg0, %arg1 : !torch.vtensor<[4,10,64],f16>, !torch.vtensor<[10,64],f16> -> !torch.vtensor<[4,10,64],f16>
  %1 = torch.aten.slice.Tensor %arg0, %int2, %int32, %int9223372036854775807, %int1 : !torch.vtensor<[4,10,64],f16>, !torch.int, !torch.int, !torch.int, !torch.int -> !torch.vtensor<[4,10,32],f16>
  %2 = torch.aten.neg %1 : !torch.vtensor<[4,10,32],f16> -> !torch.vtensor<[4,10,32],f16>
  %3 = torch.aten.slice.Tensor %arg0, %int2, %int0, %int32, %int1 : !torch.vtensor<[4,10,64],f16>, !torch.int, !torch.int, !torch.int, !torch.int -> !torch.vtensor<[4,10,32],f16>
  %4 = torch.prim.ListConstruct %2, %3 : (!torch.vtensor<[4,10,32],f16>, !torch.vtensor<[4,10,32],f16>) -> !torch.list<vtensor>
  %5 = torch.aten.cat %4, %int-1 : !torch.list<vtensor>, !torch.int -> !torch.vtensor<[4,10,64],f16>
  %6 = torch.aten.mul.Tensor %5, %arg2 : !torch.vtensor<[4,10,64],f16>, !torch.vtensor<[10,64],f16> -> !torch.vtensor<[4,10,64],f16>
  %7 = torch.aten.add.Tensor %0, %6, %int1 : !torch.vtensor<[4,10,64],f16>, !torch.vtensor<[4,10,64],f16>, !torch.int -> !torch.vtensor<[4,10,64],f16>
  return %7 : !torch.vtensor<[4,10,64],f16>
}
