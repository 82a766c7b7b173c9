func.func @gelu_erf(%arg0: !torch.vtensor<[19,301],f32>) -> !torch.vtensor<[19,301],f32> {
  %int1 = torch.constant.int 1
  %float7.071070e-01 = torch.constant.float 0.70710678000000005
  %float5.000000e-01 = torch.constant.float 5.000000e-01
  %0 = torch.aten.mul.Scalar %arg0, %float5.000000e-01 : !torch.vtensor<[19,301],f32>, !torch.float -> !torch.vtensor<[19,301],f32>
  %1 = torch.aten.mul.Scalar %arg0, %float7.071070e-01 : !torch.vtensor<[19,301],f32>, !torch.float -> !torch.vtensor<[19,301],f32>
  %2 = torch.aten.erf %1 : !torch.vtensor<[19,301],f32> -> !torch.vtensor<[19,301],f32>
  %3 = torch.aten.add.Scalar %2, %int1, %int1 : !torch.vtensor<[19,301],f32>, !torch.int, !torch.int -> !torch.vtensor<[19,301],f32>
  %4 = torch.aten.mul.Tensor %0, %3 : !torch.vtensor<[19,301],f32>, !torch.vtensor<[19,301],f32> -> !torch.vtensor<[19,301],f32>
  return %4 : !torch.vtensor<[19,301],f32>
}
