deployment: ../env.yaml
max_iterations: 280
# The smoothness penalty is all that a new policy feels. It would push actions against a clip, where they never change,
# and shrink the noise before the arm has found the cube.
clip_actions: null
# Normalised, the cube's rotation and the finger efforts are huge at the first touch. tanh bounds what that does to the
# action.
actor: {activation: tanh, distribution_cfg: {init_std: 1, std_range: [0.8, 2]}}
critic: {activation: tanh}
# Until the arm is near the cube the reward is faint, and larger or more frequent steps fit only its noise.
algorithm: {num_learning_epochs: 4, desired_kl: 0.01, entropy_coef: 0.005}
# A long horizon finds that pushing pays, but then parks the cube: waiting beside the goal pays up to 0.57 a step, and
# finishing pays 10 once.
later_gamma: {from_iteration: 200, gamma: 0.92}
