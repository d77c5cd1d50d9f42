deployment: ../env.yaml
max_iterations: 300
# Normalised, the cube's rotation and the finger efforts are huge at the first touch. tanh bounds what that does to the
# action; with ELU, the smoothness penalty teaches the arm to keep away.
actor: {activation: tanh}
critic: {activation: tanh}
algorithm: {num_learning_epochs: 4, desired_kl: 0.01, entropy_coef: 0.005}
