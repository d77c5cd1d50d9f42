embodiment_id: panda
simulation:
  robot_type: Panda
