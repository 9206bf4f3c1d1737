_meta_:
  about: The task's usual metric, which is roc_auc, rmse or silhouette.
  usual:  # the first ranks the candidates
    classification: [roc_auc, accuracy, balanced_accuracy, f1, precision, recall, average_precision, log_loss]
    regression: [rmse, mae, r2]
    clustering: [silhouette, adjusted_rand, nmi, calinski_harabasz, davies_bouldin]
