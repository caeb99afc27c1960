(* The axioms of vrcheck/prove/axioms.py, each a Theorem of the same name, and the facts
   on which the normal forms of vrcheck/prove/normal.py rest. Standard library only.

   A clause "a or b or c" is stated as "not a -> not b -> c". The indices are 0, ..., n. *)
Require Import Reals Lra Psatz Lia ZArith.
Open Scope R_scope.

Definition step x := if Rlt_dec 0 x then 1 else 0.
Definition same (i j : nat) := if Nat.eq_dec i j then 1 else 0.

Fixpoint argmax (f : nat -> R) n :=
  match n with
  | O => O
  | S k => if Rlt_dec (f (argmax f k)) (f (S k)) then S k else argmax f k
  end.
Fixpoint maximum (f : nat -> R) n :=
  match n with O => f O | S k => Rmax (maximum f k) (f (S k)) end.
Definition peak f n := f (argmax f n).
Notation total := sum_f_R0.
Definition nowhere_negative w n := peak (fun i => - w i) n <= 0.

(* Numbers *)

Theorem order x : 0 < x \/ x <= 0.
Proof. lra. Qed.

Theorem square x : 0 <= x * x.
Proof. nra. Qed.

Theorem product_sign x y : 0 <= x -> 0 <= y -> 0 <= x * y.
Proof. nra. Qed.

Theorem zero_product x m : x <= 0 -> 0 <= x -> 0 <= m * x.
Proof. intros. replace x with 0; lra. Qed.

Theorem whole_gap z : 0 < IZR z -> 1 <= IZR z.
Proof. intros H. apply lt_IZR in H. apply IZR_le. lia. Qed.

Theorem step_on x : 0 < x -> 1 <= step x.
Proof. unfold step. destruct Rlt_dec; lra. Qed.

Theorem step_off x : x <= 0 -> step x <= 0.
Proof. unfold step. destruct Rlt_dec; lra. Qed.

Theorem larger_bound x y : x <= Rmax x y.
Proof. apply Rmax_l. Qed.

Theorem larger_attained x y : Rmax x y <= x \/ Rmax x y <= y.
Proof. unfold Rmax. destruct Rle_dec; lra. Qed.

Theorem inverse_cancels x m : 0 < x * x -> 0 <= m * (x * / x - 1).
Proof. intros. rewrite Rinv_r; nra. Qed.

Theorem sqrt_squared x m : 0 <= x -> 0 <= m * (sqrt x * sqrt x - x).
Proof. intros. rewrite sqrt_sqrt; lra. Qed.

Theorem exp_of_log x m : 0 < x -> 0 <= m * (exp (ln x) - x).
Proof. intros. rewrite exp_ln; lra. Qed.

Theorem tangent x : x + 1 <= exp x.
Proof. pose proof (exp_ineq1_le x). lra. Qed.

(* Functions of an index *)

Theorem congruence (f : nat -> R) j k : 0 < same j k -> f j <= f k.
Proof. unfold same. destruct Nat.eq_dec; subst; lra. Qed.

Theorem max_bound f n j : (j <= n)%nat -> f j <= maximum f n.
Proof.
  induction 1.
  - destruct j; simpl; [lra | apply Rmax_r].
  - simpl. eapply Rle_trans; [eassumption | apply Rmax_l].
Qed.

Lemma argmax_is_an_index f n : (argmax f n <= n)%nat.
Proof. induction n; simpl; [| destruct Rlt_dec]; lia. Qed.

Lemma max_is_peak f n : maximum f n = peak f n.
Proof.
  unfold peak. induction n; simpl; [reflexivity |].
  rewrite IHn. unfold Rmax. destruct Rle_dec, Rlt_dec; lra.
Qed.

Theorem max_attained f n : maximum f n <= peak f n.
Proof. rewrite max_is_peak. lra. Qed.

Lemma below_peak f n j : (j <= n)%nat -> f j <= peak f n.
Proof. rewrite <- max_is_peak. apply max_bound. Qed.

Lemma weight w n j : nowhere_negative w n -> (j <= n)%nat -> 0 <= w j.
Proof. unfold nowhere_negative. intros H J. pose proof (below_peak (fun i => - w i) n j J). simpl in *. lra. Qed.

Lemma weighted_order w f g n : nowhere_negative w n -> (forall i, (i <= n)%nat -> f i <= g i) ->
  total (fun i => w i * f i) n <= total (fun i => w i * g i) n.
Proof. intros W H. apply sum_Rle. intros i I. apply Rmult_le_compat_l; eauto using weight. Qed.

Lemma weighted_affine w f a b n :
  total (fun i => w i * (a * f i + b)) n = a * total (fun i => w i * f i) n + b * total w n.
Proof. induction n; simpl; [| rewrite IHn]; ring. Qed.

Theorem mean_bound w f n : nowhere_negative w n ->
  total (fun i => w i * f i) n <= total w n * peak f n.
Proof.
  intros W. eapply Rle_trans.
  - apply (weighted_order w f (fun i => 0 * f i + peak f n) n W).
    intros i I. pose proof (below_peak f n i I). lra.
  - rewrite weighted_affine. lra.
Qed.

Lemma ln_order x y : 0 < x -> x <= y -> ln x <= ln y.
Proof. intros X [H | H]; [left; apply ln_increasing | subst; right]; auto. Qed.

Lemma exp_order x y : x <= y -> exp x <= exp y.
Proof. intros [H | H]; [left; apply exp_increasing | subst; right]; auto. Qed.

(* The tangent at m, summed. *)
Lemma above_tangent w f m n : nowhere_negative w n ->
  exp m * total (fun i => w i * f i) n + exp m * (1 - m) * total w n
  <= total (fun i => w i * exp (f i)) n.
Proof.
  intros W. rewrite <- weighted_affine. apply weighted_order; [exact W |]. intros i _.
  replace (exp (f i)) with (exp m * exp (f i - m)) by (rewrite <- exp_plus; f_equal; ring).
  pose proof (tangent (f i - m)). pose proof (exp_pos m). nra.
Qed.

Lemma above_exp_of_mean w f n : nowhere_negative w n -> 0 < total w n ->
  total w n * exp (total (fun i => w i * f i) n / total w n) <= total (fun i => w i * exp (f i)) n.
Proof.
  intros W P. eapply Rle_trans; [| apply (above_tangent w f (total (fun i => w i * f i) n / total w n) n W)].
  right. field. lra.
Qed.

Lemma mean_of_exp_is_positive w f n : nowhere_negative w n -> 0 < total w n ->
  0 < total (fun i => w i * exp (f i)) n.
Proof.
  intros W P. eapply Rlt_le_trans; [| apply above_exp_of_mean; assumption].
  apply Rmult_lt_0_compat; [exact P | apply exp_pos].
Qed.

Theorem log_mean_bound w f n : nowhere_negative w n -> 0 < total w n ->
  ln (total (fun i => w i * exp (f i)) n) - ln (total w n) <= peak f n.
Proof.
  intros W P.
  assert (B : total (fun i => w i * exp (f i)) n <= total w n * exp (peak f n)).
  { eapply Rle_trans; [apply (mean_bound w (fun i => exp (f i)) n W) |].
    apply Rmult_le_compat_l; [lra |]. apply exp_order, below_peak, argmax_is_an_index. }
  apply ln_order in B; [| apply mean_of_exp_is_positive; assumption].
  rewrite ln_mult, ln_exp in B by auto using exp_pos. lra.
Qed.

Theorem jensen w f n : nowhere_negative w n -> 0 < total w n ->
  total (fun i => w i * f i) n
  <= total w n * (ln (total (fun i => w i * exp (f i)) n) - ln (total w n)).
Proof.
  intros W P. pose proof (above_exp_of_mean w f n W P) as B.
  apply ln_order in B; [| apply Rmult_lt_0_compat; auto using exp_pos].
  rewrite ln_mult, ln_exp in B by auto using exp_pos.
  replace (total (fun i => w i * f i) n)
    with (total w n * (total (fun i => w i * f i) n / total w n)) at 1 by (field; lra).
  apply Rmult_le_compat_l; lra.
Qed.

Lemma total_is_nonnegative f n : (forall i, (i <= n)%nat -> 0 <= f i) -> 0 <= total f n.
Proof. induction n; simpl; intros H; [auto | apply Rplus_le_le_0_compat; auto]. Qed.

Lemma term_below_total f n j : (forall i, (i <= n)%nat -> 0 <= f i) -> (j <= n)%nat -> f j <= total f n.
Proof.
  intros H J. induction J.
  - destruct j; simpl; [lra |]. assert (0 <= total f j) by auto using total_is_nonnegative. lra.
  - simpl. assert (f j <= total f m) by auto. assert (0 <= f (S m)) by auto. lra.
Qed.

Theorem sum_term w n j : (j <= n)%nat -> nowhere_negative w n -> w j <= total w n.
Proof. intros J W. apply term_below_total; eauto using weight. Qed.

Theorem log_sum_term w f n j : (j <= n)%nat -> nowhere_negative w n -> 0 < w j ->
  ln (w j) + f j <= ln (total (fun i => w i * exp (f i)) n).
Proof.
  intros J W P. rewrite <- (ln_exp (f j)), <- ln_mult by auto using exp_pos.
  apply ln_order; [apply Rmult_lt_0_compat; auto using exp_pos |].
  apply (term_below_total (fun i => w i * exp (f i))); [| exact J].
  intros i I. pose proof (weight w n i W I). pose proof (exp_pos (f i)). nra.
Qed.

Theorem cauchy_schwarz w f g n : nowhere_negative w n ->
  total (fun i => w i * f i * g i) n * total (fun i => w i * f i * g i) n
  <= total (fun i => w i * f i * f i) n * total (fun i => w i * g i * g i) n.
Proof.
  intros W.
  assert (Q : forall s t, 0 <= s * s * total (fun i => w i * f i * f i) n
    + 2 * s * t * total (fun i => w i * f i * g i) n + t * t * total (fun i => w i * g i * g i) n).
  { intros s t. eapply Rle_trans.
    - apply (total_is_nonnegative (fun i => w i * ((s * f i + t * g i) * (s * f i + t * g i))) n).
      intros i I. apply product_sign; [eauto using weight | apply square].
    - right. clear W. induction n; simpl; [| rewrite IHn]; ring. }
  set (a := total (fun i => w i * f i * f i) n) in *.
  set (b := total (fun i => w i * f i * g i) n) in *.
  set (c := total (fun i => w i * g i * g i) n) in *.
  assert (A : 0 <= a) by (specialize (Q 1 0); lra).
  destruct A as [A | A].
  - specialize (Q (- b) a). apply Rmult_le_reg_l with a; lra.
  - specialize (Q (- (c + 1)) b). pose proof (square b). rewrite <- A in *.
    assert (0 <= c \/ c < 0) as [C | C] by lra; [nra |].
    exfalso. assert (0 <= c); [| lra].
    apply total_is_nonnegative. intros i I. rewrite Rmult_assoc.
    apply product_sign; [eauto using weight | apply square].
Qed.

(* Normal forms *)

Lemma total_is_linear f g a b n : total (fun i => a * f i + b * g i) n = a * total f n + b * total g n.
Proof. induction n; simpl; [| rewrite IHn]; ring. Qed.

Lemma total_of_one_entry f n j : (j <= n)%nat -> total (fun i => same i j * f i) n = f j.
Proof.
  assert (Z : forall m, (m < j)%nat -> total (fun i => same i j * f i) m = 0).
  { intros m M. apply sum_eq_R0. intros i I. unfold same. destruct Nat.eq_dec; [lia | ring]. }
  induction 1.
  - destruct j; simpl; [| rewrite Z by lia]; unfold same; destruct Nat.eq_dec; try lia; ring.
  - simpl. rewrite IHle. unfold same. destruct Nat.eq_dec; [lia | ring].
Qed.

Lemma argmax_ignores_affine_maps f a b n : 0 < a -> argmax (fun i => a * f i + b) n = argmax f n.
Proof. intros A. induction n; simpl; [| rewrite IHn; repeat destruct Rlt_dec]; auto; exfalso; nra. Qed.

Lemma max_commutes_with_affine_maps f a b n : 0 < a ->
  maximum (fun i => a * f i + b) n = a * maximum f n + b.
Proof. intros A. rewrite !max_is_peak. unfold peak. rewrite argmax_ignores_affine_maps; auto. Qed.
