deployment: ../env.yaml
num_steps_per_env: 12
max_iterations: 60
actor: {hidden_dims: [64, 64]}
critic: {hidden_dims: [64, 64]}
algorithm: {gamma: 0.95, lam: 0.9, entropy_coef: 0.004, desired_kl: 0.02}
