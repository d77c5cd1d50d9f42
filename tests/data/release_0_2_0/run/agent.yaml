deployment: deployment.yaml
class_name: OnPolicyRunner
seed: 42
device: auto
num_steps_per_env: 24
max_iterations: 1
init_at_random_ep_len: true
clip_actions: 1.0
check_for_nan: true
obs_groups: null
save_interval: 50
experiment_name: null
run_name: ''
logger: tensorboard
wandb_project: rltask
actor:
  class_name: MLPModel
  hidden_dims: [4]
  activation: elu
  obs_normalization: true
  rnn_type: null
  rnn_hidden_dim: null
  rnn_num_layers: null
  distribution_cfg:
    class_name: GaussianDistribution
    init_std: 0.6
    std_type: scalar
    std_range: [1e-06, 1000000.0]
critic:
  class_name: MLPModel
  hidden_dims: [4]
  activation: elu
  obs_normalization: true
  rnn_type: null
  rnn_hidden_dim: null
  rnn_num_layers: null
algorithm: {class_name: PPO, num_learning_epochs: 5, num_mini_batches: 4, learning_rate: 0.001, schedule: adaptive, 
    desired_kl: 0.016, gamma: 0.97, lam: 0.95, entropy_coef: 0.002, max_grad_norm: 1.0, optimizer: adam, value_loss_coef: 
    1.0, use_clipped_value_loss: true, clip_param: 0.2, normalize_advantage_per_mini_batch: false, use_mixed_precision: 
    false}
later_gamma: null
