embodiment_id: so101
simulation:
  robot_type: SO101
