deployment: ../env.yaml
num_steps_per_env: 8
max_iterations: 300
algorithm: {gamma: 0.96, lam: 0.9, entropy_coef: 0.002, desired_kl: 0.025}
