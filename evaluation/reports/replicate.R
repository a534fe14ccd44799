# Repeats each fit in fits.json, and sets R's estimates beside the reported ones.
# In this folder, run: Rscript replicate.R
# It needs jsonlite, lme4, lmerTest and ordinal, and ends with status 1 if a fit differs.

TOLERANCE <- 0.05  # in standard errors for an estimate, and as a share for a standard error
options(width = 140)

read_data <- function(spec) {
  data <- read.csv(spec$file)
  for (name in names(spec$levels)) {
    labels <- unlist(spec$levels[[name]])
    data[[name]] <- factor(data[[name]], seq_along(labels), labels)
  }
  data
}

# lme4's || can do neither split, so each effect becomes a column, and each block of columns a term.
split_effects <- function(term, data) {
  effects <- as.formula(paste("~", term$effects))
  columns <- model.matrix(effects, model.frame(effects, data, na.action = na.pass))
  slopes <- paste0("slope.", ncol(data) + seq_len(ncol(columns)))
  data[slopes] <- as.data.frame(columns)
  blocks <- split(slopes, if (term$split == "byterm") attr(columns, "assign") else seq_along(slopes))
  parts <- vapply(blocks, function(block) paste(c("0", block), collapse = " + "), "")
  if (colnames(columns)[1] == "(Intercept)") parts[1] <- "1"
  list(data = data, parts = parts)
}

refit <- function(spec) {
  options(contrasts = c(paste0("contr.", spec$coding), "contr.poly"))
  data <- read_data(spec)
  right <- spec$fixed
  for (term in spec$random) {
    parts <- term$effects
    if (nzchar(term$split)) {
      split <- split_effects(term, data)
      data <- split$data
      parts <- split$parts
    }
    right <- c(right, sprintf("(%s | %s)", parts, term$group))
  }
  left <- if (spec$family == "ordinal") sprintf("factor(%s)", spec$response) else spec$response
  formula <- as.formula(paste(left, "~", paste(right, collapse = " + ")))
  cat(deparse1(formula), "\n")
  if (!length(spec$random)) {
    return(switch(spec$family,
      gaussian = lm(formula, data),
      binomial = glm(formula, binomial, data),
      ordinal = ordinal::clm(formula, data = data)
    ))
  }
  # The default tolerances stop a little short of the optimum.
  switch(spec$family,
    gaussian = lmerTest::lmer(formula, data, REML = spec$method == "REML",
      control = lme4::lmerControl(optimizer = "bobyqa")),
    binomial = lme4::glmer(formula, data, binomial,
      control = lme4::glmerControl(optimizer = "bobyqa", tolPwrss = 1e-11)),
    ordinal = ordinal::clmm(formula, data = data)
  )
}

compare <- function(spec) {
  cat("\n==", spec$title, "\n")
  model <- tryCatch(refit(spec), error = function(error) message("R failed: ", conditionMessage(error)))
  if (is.null(model)) return(data.frame(fit = spec$title, estimates = NA, errors = NA, verdict = "R failed"))
  # An ordinal model lists its thresholds first, and a nested test reports its last term alone.
  found <- tail(coef(summary(model)), length(spec$reported))
  reported <- function(key) vapply(spec$reported, function(row) as.numeric(c(row[[key]], NA)[1]), 0)
  print(cbind(found, Reported = reported("estimate"), `Reported SE` = reported("se")), digits = 5)
  if (!is.null(spec$loglik) && length(spec$random)) {
    cat("Log-likelihood:", format(c(logLik(model)), nsmall = 3), "in R, reported", spec$loglik, "\n")
  }
  estimates <- max(abs(found[, 1] - reported("estimate")) / reported("se"))
  errors <- max(abs(found[, 2] / reported("se") - 1))
  verdict <- if (!isTRUE(estimates < TOLERANCE)) "differs" else if (is.na(errors)) "agrees; R has no SE" else
    if (errors < TOLERANCE) "agrees" else "differs"
  data.frame(fit = spec$title, estimates, errors, verdict)
}

specs <- jsonlite::read_json("fits.json")
if (!length(specs)) {
  cat("This run has no fit to repeat.\n")
  quit()
}
results <- do.call(rbind, lapply(specs, compare))
cat("\nLargest differences: of the estimates in SEs, and of the SEs as a share.\n")
print(results, digits = 2, row.names = FALSE)
write.csv(results, "agreement.csv", row.names = FALSE)
quit(status = as.integer(!all(startsWith(results$verdict, "agrees"))))
