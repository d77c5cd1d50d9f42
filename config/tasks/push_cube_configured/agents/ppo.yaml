deployment: ../env.yaml
num_steps_per_env: 12
max_iterations: 600
actor: {distribution_cfg: {init_std: 0.8}}
# Waiting beside the goal pays 0.57 a step, and finishing pays 10 once. A short horizon makes finishing worth it.
algorithm: {gamma: 0.95, lam: 0.9, entropy_coef: 0.003, desired_kl: 0.02}
