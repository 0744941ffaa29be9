# Rscript values.R SURVEY.csv OUT.csv. values.csv is from survey 4.1.1 and mitools 2.4.
suppressMessages({library(survey); library(mitools)})
paths <- commandArgs(TRUE)
households <- transform(read.csv(paths[1]), people = wt * size)

by_units <- function(lonely = "fail", ...) function(d) {
  options(survey.lonely.psu = lonely)
  svydesign(ids = ~unit, weights = ~people, data = d, nest = TRUE, ...)
}
by_replicates <- function(stem, mse = TRUE, ...) function(d) {
  weights <- d[grep(paste0("^", stem, "[0-9]+$"), names(d))] * d$size
  suppressWarnings(svrepdesign(data = d, repweights = weights, weights = ~people, mse = mse, ...))
}
sampled <- c(6, 5, 4, 4, 3, 2)
designs <- list(
  units = by_units(strata = ~stratum),
  fpc = by_units(strata = ~stratum, fpc = ~listed),
  lone_certain = by_units("certainty", strata = ~split),
  lone_centred = by_units("adjust", strata = ~split),
  certain = function(d) by_units("certainty", strata = ~own)(transform(d, own = ifelse(sure == 1, -unit, stratum))),
  jk1 = by_replicates("jk", type = "JK1", scale = 23 / 24),
  jk2 = by_replicates("pair", type = "other", scale = 1, rscales = rep(1, 12)),
  jkn = by_replicates("jkn", type = "JKn", scale = 1, rscales = rep((sampled - 1) / sampled, sampled)),
  brr = by_replicates("brr", type = "BRR"),
  fay = by_replicates("fay", type = "Fay", rho = 0.3),
  sdr = by_replicates("sdr", type = "successive-difference"),
  bootstrap = by_replicates("boot", type = "bootstrap"),
  own_mean = by_replicates("boot", mse = FALSE, type = "other", scale = 1 / 40, rscales = rep(1, 40))
)

distance <- function(y, w) as.vector(abs(outer(y, y, "-")) %*% w) / sum(w)
gini <- function(y, w) weighted.mean(distance(y, w), w) / 2 / weighted.mean(y, w)
median_of <- function(y, w) {  # The midpoint, where a record ends at exactly half of the weight.
  reached <- cumsum(w[order(y)]) / sum(w)
  mean(sort(y)[c(which(reached >= 0.5 - 1e-11)[1], which(reached >= 0.5 + 1e-11)[1])])
}
with_line <- function(d, z) {
  gap <- pmax(1 - d$income / z, 0)
  cbind(d[setdiff(names(d), means)], mean_lcu = d$income / 365, headcount = 1 * (gap > 0), poverty_gap = gap,
        poverty_severity = gap^2)
}
means <- c("mean_lcu", "headcount", "poverty_gap", "poverty_severity")
both <- function(x) unname(c(coef(x), vcov(x)))

# Each measure's estimate and variance in a domain, and the domain's degrees of freedom.
measured <- function(make, d, line, inside) {
  design <- make(with_line(d, switch(line, column = d$z, 900)))
  domain <- design[inside, ]
  if (line %in% c("median", "mean")) {
    at_own_line <- function(w, data) {
      z <- 0.6 * if (line == "mean") weighted.mean(data$income, w) else median_of(data$income, w)
      sums <- colSums(with_line(data, z)[means[-1]] * w * inside)
      c(sums / sum(w * inside), sums[1])
    }
    found <- withReplicates(design, at_own_line)
    found <- rbind(as.vector(coef(found)), diag(vcov(found)))
    colnames(found) <- c(means[-1], "weighted_poor")
    return(list(found = found, df = degf(domain)))
  }
  found <- sapply(means, function(name) both(svymean(reformulate(name), domain)))
  y <- d$income[inside]; w <- d$people[inside]
  of_gini <- if (inherits(design, "svyrep.design")) {
    both(withReplicates(domain, function(w, data) gini(data$income, w)))
  } else {
    mean <- weighted.mean(y, w)
    influence <- (distance(y, w) / mean - gini(y, w) * (1 + y / mean)) / sum(w)
    c(gini(y, w), vcov(svytotal(influence, domain)))
  }
  list(found = cbind(found, gini = of_gini, weighted_poor = both(svytotal(~headcount, domain))), df = degf(domain))
}

rows <- function(name, line = "fixed", imputed = FALSE) {
  draws <- if (imputed) lapply(1:4, function(n) transform(households, income = get(paste0("draw", n)))) else list(households)
  groups <- c("Total", "north", "south", "west", "tenant")
  do.call(rbind, lapply(groups, function(group) {
    inside <- with(households, group == "Total" | region == group | kind == group)
    each <- lapply(draws, function(d) measured(designs[[name]], d, line, inside))
    do.call(rbind, lapply(colnames(each[[1]]$found), function(measure) {
      part <- function(n) lapply(each, function(one) one$found[n, measure])
      joined <- if (imputed) MIcombine(part(1), part(2), df.complete = each[[1]]$df) else
        list(coefficients = part(1)[[1]], variance = part(2)[[1]], df = each[[1]]$df)
      value <- as.vector(joined$coefficients); se <- sqrt(as.vector(joined$variance)); df <- as.vector(joined$df)
      margin <- if (df > 0) qt(0.975, df) * se else NA
      numbers <- signif(c(value = value, se = se, df = df, low = value - margin, high = value + margin), 10)
      data.frame(design = name, imputed, line, group, measure, t(numbers))
    }))
  }))
}
all <- c(
  lapply(names(designs), rows),
  lapply(c("fpc", "sdr"), rows, imputed = TRUE),
  list(rows("fpc", "column"), rows("fay", "column"), rows("sdr", "median"), rows("brr", "mean"),
       rows("bootstrap", "median", imputed = TRUE))
)
write.csv(do.call(rbind, all), paths[2], row.names = FALSE, quote = FALSE)
