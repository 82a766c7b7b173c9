func.func @adam_step(%arg0: !torch.vtensor<[3000],f32>, %arg1: !torch.vtensor<[3000],f32>, %arg2: !torch.vtensor<[3000],f32>, %arg3: !torch.vtensor<[3000],f32>) -> (!torch.vtensor<[3000],f32>, !torch.vtensor<[3000],f32>) {
  %float1.000000e-08 = torch.constant.float 1.000000e-08
  %float9.989990e-01 = torch.constant.float 0.99899999999999999
  %float1.000000e-03 = torch.constant.float 1.000000e-03
  %int1 = torch.constant.int 1
  %float1.000000e-01 = torch.constant.float 1.000000e-01
  %float9.000000e-01 = torch.constant.float 9.000000e-01
  %0 = torch.aten.mul.Scalar %arg2, %float9.000000e-01 : !torch.vtensor<[3000],f32>, !torch.float -> !torch.vtensor<[3000],f32>
  %1 = torch.aten.mul.Scalar %arg1, %float1.000000e-01 : !torch.vtensor<[3000],f32>, !torch.float -> !torch.vtensor<[3000],f32>
  %2 = torch.aten.add.Tensor %0, %1, %int1 : !torch.vtensor<[3000],f32>, !torch.vtensor<[3000],f32>, !torch.int -> !torch.vtensor<[3000],f32>
  %3 = torch.aten.mul.Scalar %2, %float1.000000e-03 : !torch.vtensor<[3000],f32>, !torch.float -> !torch.vtensor<[3000],f32>
  %4 = torch.aten.mul.Scalar %arg3, %float9.989990e-01 : !torch.vtensor<[3000],f32>, !torch.float -> !torch.vtensor<[3000],f32>
  %5 = torch.aten.mul.Tensor %4, %arg3 : !torch.vtensor<[3000],f32>, !torch.vtensor<[3000],f32> -> !torch.vtensor<[3000],f32>
  %6 = torch.aten.mul.Scalar %arg1, %float1.000000e-03 : !torch.vtensor<[3000],f32>, !torch.float -> !torch.vtensor<[3000],f32>
  %7 = torch.aten.mul.Tensor %6, %arg1 : !torch.vtensor<[3000],f32>, !torch.vtensor<[3000],f32> -> !torch.vtensor<[3000],f32>
  %8 = torch.aten.add.Tensor %5, %7, %int1 : !torch.vtensor<[3000],f32>, !torch.vtensor<[3000],f32>, !torch.int -> !torch.vtensor<[3000],f32>
  %9 = torch.aten.sqrt %8 : !torch.vtensor<[3000],f32> -> !torch.vtensor<[3000],f32>
  %10 = torch.aten.add.Scalar %9, %float1.000000e-08, %int1 : !torch.vtensor<[3000],f32>, !torch.float, !torch.int -> !torch.vtensor<[3000],f32>
  %11 = torch.aten.div.Tensor %3, %10 : !torch.vtensor<[3000],f32>, !torch.vtensor<[3000],f32> -> !torch.vtensor<[3000],f32>
  %12 = torch.aten.sub.Tensor %arg0, %11, %int1 : !torch.vtensor<[3000],f32>, !torch.vtensor<[3000],f32>, !torch.int -> !torch.vtensor<[3000],f32>
  %13 = torch.aten.mul.Scalar %arg2, %float9.000000e-01 : !torch.vtensor<[3000],f32>, !torch.float -> !torch.vtensor<[3000],f32>
  %14 = torch.aten.mul.Scalar %arg1, %float1.000000e-01 : !torch.vtensor<[3000],f32>, !torch.float -> !torch.vtensor<[3000],f32>
  %15 = torch.aten.add.Tensor %13, %14, %int1 : !torch.vtensor<[3000],f32>, !torch.vtensor<[3000],f32>, !torch.int -> !torch.vtensor<[3000],f32>
  return %12, %15 : !torch.vtensor<[3000],f32>, !torch.vtensor<[3000],f32>
}
