deployment: ../env.yaml
max_iterations: 400
save_interval: 20
# Normalised, the cube's rotation and the finger efforts are huge at the first touch. tanh bounds what that does to the
# action.
actor: {activation: tanh}
critic: {activation: tanh}
algorithm:
  # Waiting beside the goal pays over 0.5 a step and finishing pays 10 once. A longer horizon parks the cube there, and
  # a shorter one is slow to find that pushing pays.
  gamma: 0.955
  # Until the arm is near the cube the reward is faint, and larger or more frequent steps fit only its noise.
  num_learning_epochs: 4
  desired_kl: 0.01
  entropy_coef: 0.007
