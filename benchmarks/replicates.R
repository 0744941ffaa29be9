# Rscript replicates.R FILE.dta LINE. Times the survey package alone, once the records are in memory.
suppressMessages({library(survey); library(haven)})
arguments <- commandArgs(TRUE)
d <- as.data.frame(read_dta(arguments[1]))
gap <- pmax(1 - d$income / as.numeric(arguments[2]), 0)
d <- cbind(d, poor = 1 * (gap > 0), gap = gap, severity = gap^2)
ranked <- order(d$income)
income <- d$income[ranked]
gini <- function(w, data) {
  w <- w[ranked]
  sum(w * income * (2 * cumsum(w) - w)) / (sum(w) * sum(w * income)) - 1
}
seconds <- function(name, work) {
  taken <- system.time(work)
  cat(sprintf("%s_cpu=%f %s_wall=%f\n", name, taken[[1]] + taken[[2]], name, taken[[3]]))
}

seconds("means", {
  design <- svrepdesign(data = d, weights = ~wgtp, repweights = "wgtp[0-9]+", type = "successive-difference", mse = TRUE)
  means <- svymean(~poor + gap + severity + income, design)
  poor <- svytotal(~poor, design)
})
seconds("gini", of_gini <- withReplicates(design, gini))
cat(sprintf("headcount_se=%.12g poverty_gap_se=%.12g weighted_poor_se=%.12g gini_se=%.12g degrees_of_freedom=%d\n",
            SE(means)[1], SE(means)[2], SE(poor), SE(of_gini), degf(design)))
