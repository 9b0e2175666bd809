name: edit
feature_size: 48
head_count: 3
