# Rscript reference.R DATA.csv FAMILY FORMULA [--ml]
# Fits one model with R's default settings and prints its log-likelihood, fixed effects and CPU time as JSON.
arguments <- commandArgs(trailingOnly = TRUE)
family <- arguments[2]
formula <- as.formula(arguments[3])
for (package in c("lme4", "lmerTest", "ordinal")) suppressMessages(loadNamespace(package))
invisible(Sys.setlocale("LC_COLLATE", "C"))

ratings <- read.csv(arguments[1], stringsAsFactors = TRUE)
categorical <- unlist(lapply(lme4::findbars(formula), function(term) all.vars(term[[3]])))
if (family == "ordinal") categorical <- c(categorical, all.vars(formula)[1])
ratings[unique(categorical)] <- lapply(ratings[unique(categorical)], factor)

clock <- system.time(suppressMessages(suppressWarnings({
  model <- switch(family,
    gaussian = lmerTest::lmer(formula, ratings, REML = !"--ml" %in% arguments),
    binomial = lme4::glmer(formula, ratings, binomial),
    ordinal = ordinal::clmm(formula, data = ratings))
  table <- coef(summary(model))
})))
if (family == "ordinal") table <- table[names(model$beta), , drop = FALSE]

cat(jsonlite::toJSON(auto_unbox = TRUE, digits = NA, na = "null", list(
  loglik = c(logLik(model)),
  fixed = data.frame(term = rownames(table), estimate = table[, 1], se = table[, 2], row.names = NULL),
  fit_seconds = list(cpu = clock[["user.self"]] + clock[["sys.self"]]))))
