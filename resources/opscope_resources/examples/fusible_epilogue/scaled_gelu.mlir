// gelu((x @ w) * token_scale + bias) + residual. The value before gelu is kept too.
!out = !torch.vtensor<[2,48,64],f32>
func.func @scaled_gelu(%x: !torch.vtensor<[2,48,96],f32>, %w: !torch.vtensor<[96,64],f32>,
    %token_scale: !torch.vtensor<[2,48,1],f32>, %bias: !torch.vtensor<[64],f32>,
    %residual: !out) -> (!out, !out) {
  %one = torch.constant.int 1
  %exact = torch.constant.str "none"
  %mm = torch.aten.matmul %x, %w : !torch.vtensor<[2,48,96],f32>, !torch.vtensor<[96,64],f32> -> !out
  %scaled = torch.aten.mul.Tensor %mm, %token_scale : !out, !torch.vtensor<[2,48,1],f32> -> !out
  %biased = torch.aten.add.Tensor %scaled, %bias, %one : !out, !torch.vtensor<[64],f32>, !torch.int -> !out
  %active = torch.aten.gelu %biased, %exact : !out, !torch.str -> !out
  %y = torch.aten.add.Tensor %active, %residual, %one : !out, !out, !torch.int -> !out
  return %y, %biased : !out, !out
}
