"""One model of the scene and its episodes, and what shows it: the browser page, video, the report and Isaac Sim."""
