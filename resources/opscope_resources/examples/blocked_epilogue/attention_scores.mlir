// softmax(q @ kt / 8 + mask): each probability needs a whole row of scores.
!scores = !torch.vtensor<[4,32,32],f32>
func.func @attention_scores(%q: !torch.vtensor<[4,32,64],f32>, %kt: !torch.vtensor<[4,64,32],f32>,
    %mask: !torch.vtensor<[32,32],f32>) -> !scores {
  %one = torch.constant.int 1
  %last = torch.constant.int -1
  %root = torch.constant.float 8.0
  %none = torch.constant.none
  %mm = torch.aten.bmm %q, %kt : !torch.vtensor<[4,32,64],f32>, !torch.vtensor<[4,64,32],f32> -> !scores
  %scaled = torch.aten.div.Scalar %mm, %root : !scores, !torch.float -> !scores
  %masked = torch.aten.add.Tensor %scaled, %mask, %one : !scores, !torch.vtensor<[32,32],f32>, !torch.int -> !scores
  %p = torch.aten.softmax.int %masked, %last, %none : !scores, !torch.int, !torch.none -> !scores
  return %p : !scores
}
