deployment: ../env.yaml
num_steps_per_env: 12
# When noise first closes the fingers on the cube varies widely from seed to seed.
max_iterations: 400
until: 0.98
actor: {hidden_dims: [64, 64], distribution_cfg: {std_range: [0.3, 1]}}
critic: {hidden_dims: [64, 64]}
algorithm: {gamma: 0.95, lam: 0.9, entropy_coef: 0.008, desired_kl: 0.02}
